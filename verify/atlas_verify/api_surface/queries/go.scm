; The captures are explained in outline.py.
(package_clause (package_identifier) @name) @declare.package

(function_declaration name: (_) @name) @declare.function
(method_declaration receiver: (_) @skip name: (_) @name) @declare.function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner))) @it
(method_elem name: (_) @name) @declare.function
(parameter_declaration type: (_) @type) @declare.parameter
(variadic_parameter_declaration type: (_) @type) @declare.parameter @is.rest
(parameter_declaration name: (_) @name) @it
(variadic_parameter_declaration name: (_) @name) @it
(_ result: (parameter_list [(parameter_declaration) (variadic_parameter_declaration)] @it @is.result))
(_ result: [(_simple_type) (parenthesized_type)] @type) @it
(_ type_parameters: (type_parameter_list (type_parameter_declaration name: (_) @generic))) @it

(type_spec name: (_) @name) @declare.type
(type_spec type: (struct_type) @is.struct) @it
(type_spec type: (interface_type) @is.interface) @it
((type_spec type: (_) @type) @it (#not-match? @type "^(struct|interface)\\b"))
(type_alias name: (_) @name type: (_) @type) @declare.alias
(field_declaration type: (_) @type) @declare.field
(field_declaration name: (_) @name) @it
(type_elem) @declare.field @type

[(const_spec name: (identifier) @name) (var_spec name: (identifier) @name)] @declare.value
[(const_spec type: (_) @type) (var_spec type: (_) @type)] @it
(const_spec value: (_) @value) @it
(var_spec value: (expression_list . [(selector_expression) (identifier)] @is.forwarded .)) @it

[(block) (expression_list) (type_parameter_list)] @skip
(comment) @noise
(function_type (parameter_list (_ name: (_) @noise)))
