; What JavaScript and TypeScript share. The captures are explained in outline.py.
(export_statement) @declare.export
(export_statement "default" @is.default) @it
(export_statement "*" @is.star) @it
(export_statement value: [(identifier) (member_expression)] @reference) @it
(import_statement) @declare.import
(_ source: (string (string_fragment) @source)) @it
[(export_specifier name: (_) @name) (import_specifier name: (_) @name)] @declare.specifier
[(export_specifier alias: (_) @alias) (import_specifier alias: (_) @alias)] @it
[(namespace_export (_) @alias) (namespace_import (_) @alias)] @declare.specifier
(import_clause (identifier) @alias @declare.specifier @is.default)

; A binding holds its value as an inner declaration, a @reference, a @source or a plain @value.
(variable_declarator name: (identifier) @name) @declare.binding
(variable_declarator name: [(object_pattern) (array_pattern)]) @declare.unpacking
(variable_declarator name: (_ [(shorthand_property_identifier_pattern) (identifier)] @alias @name @declare.specifier))
(variable_declarator name: (object_pattern (pair_pattern key: (_) @name value: (identifier) @alias) @declare.specifier))
(assignment_expression left: [(identifier) (member_expression)] @name) @declare.binding
(pair key: [(property_identifier) (string)] @name) @declare.binding
(shorthand_property_identifier) @name @reference @declare.binding
(spread_element) @declare.spread
(spread_element (identifier) @reference) @it
[(variable_declarator value: [(identifier) (member_expression)] @reference)
 (assignment_expression right: [(identifier) (member_expression)] @reference)
 (pair value: [(identifier) (member_expression)] @reference)] @it
[(variable_declarator value: [(number) (string) (true) (false)] @value)
 (assignment_expression right: [(number) (string) (true) (false)] @value)] @it
((_ (call_expression function: (identifier) @_call arguments: (arguments . (string (string_fragment) @source)))) @it
 (#eq? @_call "require"))
(object) @declare.object

[(function_declaration name: (_) @name) (generator_function_declaration name: (_) @name)] @declare.function
[(function_expression) (generator_function) (arrow_function)] @declare.function
(arrow_function parameter: (_) @name @declare.parameter)
(method_definition name: (_) @name) @declare.function
(method_definition ["get" "set"] @is.property) @it
(method_definition "static" @is.static) @it
(class_declaration name: (_) @name) @declare.class
(class) @declare.class

[(function_declaration body: (_) @skip) (generator_function_declaration body: (_) @skip)
 (function_expression body: (_) @skip) (generator_function body: (_) @skip)
 (arrow_function body: (_) @skip) (method_definition body: (_) @skip)]
[(call_expression) (new_expression) (array) (ternary_expression) (binary_expression)
 (class_static_block) (for_statement) (for_in_statement) (decorator)] @skip
(comment) @noise
