; Types.
[(type_annotation) (type_arguments) (type_parameters) (type_alias_declaration) (literal_type)
 (interface_declaration) (ambient_declaration) (function_signature) (import_require_clause)] @never
(module name: (_) @never)
