; The captures are explained in outline.py.
(package_declaration [(identifier) (scoped_identifier)] @name) @declare.package
(import_declaration [(identifier) (scoped_identifier)] @name) @declare.import

(class_declaration name: (_) @name) @declare.class
(enum_declaration name: (_) @name) @declare.class @is.final @is.enum
(record_declaration name: (_) @name) @declare.class @is.final @is.record
(interface_declaration name: (_) @name) @declare.class @is.interface
(annotation_type_declaration name: (_) @name) @declare.class @is.interface
(_ (superclass (_) @base)) @it
(_ [(super_interfaces (type_list (_) @base)) (extends_interfaces (type_list (_) @base))]) @it
(_ (type_parameters (type_parameter (type_identifier) @generic))) @it

(method_declaration type: (_) @type name: (_) @name) @declare.function
(method_declaration body: (_) @is.concrete) @it
(annotation_type_element_declaration type: (_) @type name: (_) @name) @declare.function
(annotation_type_element_declaration value: (_) @is.concrete) @it
(constructor_declaration name: (_) @name) @declare.constructor
(formal_parameter type: (_) @type name: (_) @name) @declare.parameter
(formal_parameter dimensions: (_) @dimensions) @it
(spread_parameter (_unannotated_type) @type (variable_declarator name: (_) @name)) @declare.parameter @is.rest

(field_declaration type: (_) @type declarator: (_ name: (_) @name)) @declare.field
(constant_declaration type: (_) @type declarator: (_ name: (_) @name)) @declare.field
(enum_constant name: (_) @name) @declare.field @is.public @is.static @is.final

(_ (modifiers ["public" "protected" "private" "static" "final" "abstract" "sealed"] @modifier)) @it
((_ (modifiers (marker_annotation name: (_) @is.override))) @it (#eq? @is.override "Override"))

[(block) (constructor_body) (variable_declarator) (annotation)] @skip
(enum_constant [(class_body) (argument_list)] @skip)
; Generics are erased.
[(type_arguments) (annotation) (marker_annotation) (line_comment) (block_comment)] @noise
