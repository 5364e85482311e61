; What JavaScript adds to ecmascript.scm.

(field_definition property: (_) @name value: [(arrow_function) (function_expression)]) @define.method
(field_definition property: (_) @name value: (_)? @value) @define.variable
(variable_declarator name: (identifier) @name value: (_)? @value) @define.variable

(class_heritage (_) @base)
(formal_parameters (identifier) @local)
