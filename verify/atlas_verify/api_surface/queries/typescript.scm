(export_statement "=" @is.whole) @it
(export_statement "=" (identifier) @reference) @it
(abstract_class_declaration name: (_) @name) @declare.class @is.abstract
(_ (class_heritage (extends_clause value: (_) @base))) @it
(interface_declaration name: (_) @name) @declare.interface
(interface_declaration (extends_type_clause type: (_) @base)) @it
(type_alias_declaration name: (_) @name value: (object_type)) @declare.interface
((type_alias_declaration name: (_) @name value: (_) @type) @declare.alias (#not-match? @type "^\\{[\\s\\S]*\\}$"))
(type_alias_declaration name: (_) @name value: [(union_type) (intersection_type) (conditional_type)] @type) @declare.alias
(enum_declaration name: (_) @name) @declare.class
(enum_body name: (_) @name @declare.binding)
(enum_assignment name: (_) @name value: (_) @value) @declare.binding
(internal_module name: (_) @name) @declare.namespace

(function_signature name: (_) @name) @declare.function @is.overload
(method_signature name: (_) @name) @declare.function @is.overload
(abstract_method_signature name: (_) @name) @declare.function @is.overload @is.abstract
(method_signature ["get" "set"] @is.property) @it
(public_field_definition name: (_) @name) @declare.binding
(property_signature name: (_) @name) @declare.binding
[(method_signature "static" @is.static) (public_field_definition "static" @is.static)] @it
[(method_signature "?" @is.optional) (property_signature "?" @is.optional)] @it
(_ (accessibility_modifier) @modifier) @it
(required_parameter "readonly" @modifier) @it

(required_parameter pattern: [(identifier) (object_pattern) (array_pattern)] @name) @declare.parameter @skip
(required_parameter pattern: (rest_pattern (_) @name)) @declare.parameter @is.rest @skip
(optional_parameter pattern: (_) @name) @declare.parameter @is.optional @skip
(required_parameter value: (_) @default) @it
(_ type: (type_annotation) @type) @it
(_ return_type: (_) @type) @it

[(type_parameters) (type_arguments) (call_signature) (construct_signature) (index_signature)
 (module)] @skip
(as_expression (_) (_) @skip)
(ambient_declaration (statement_block) @skip)
