(class_declaration (class_heritage (_) @base)) @it
(class (class_heritage (_) @base)) @it
(field_definition property: (_) @name) @declare.binding
(field_definition "static" @is.static) @it
(formal_parameters [(identifier) (object_pattern) (array_pattern)] @name @declare.parameter @skip)
(formal_parameters (assignment_pattern left: (_) @name right: (_) @default) @declare.parameter @skip)
(formal_parameters (rest_pattern (_) @name) @declare.parameter @is.rest)
