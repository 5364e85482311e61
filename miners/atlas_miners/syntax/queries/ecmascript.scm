; What JavaScript and TypeScript share. extraction.py explains the captures.

(function_declaration name: (_) @name) @define.function
(generator_function_declaration name: (_) @name) @define.function
(class_declaration name: (_) @name) @define.class
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @define.function
(variable_declarator name: (identifier) @name value: (class)) @define.class
(assignment_expression
  left: (member_expression) @name
  right: [(arrow_function) (function_expression) (generator_function)]) @define.function
(assignment_expression left: (member_expression) @name right: (class)) @define.class
(assignment_expression
  left: (member_expression) @owner
  right: (object (method_definition name: (_) @name) @define.method))
(assignment_expression
  left: (member_expression) @owner
  right: (object
    (pair key: (_) @name value: [(arrow_function) (function_expression)]) @define.method))
(method_definition name: (_) @name) @define.method
(pair
  key: (property_identifier) @name
  value: [(arrow_function) (function_expression)]) @define.method
(export_statement
  "default" @name
  value: [(arrow_function) (function_expression) (generator_function)]) @define.function
(export_statement "default" @name value: (class)) @define.class
(export_statement "default" @name value: [(object) (call_expression) (new_expression)] @value)
  @define.variable

(arrow_function) @scope
(function_expression) @unbound
(function_declaration) @unbound
(generator_function) @unbound
(class) @unbound

(variable_declarator
  name: (object_pattern (shorthand_property_identifier_pattern) @local @member)
  value: (_) @value)
(variable_declarator
  name: (object_pattern (pair_pattern key: (_) @member value: (identifier) @local))
  value: (_) @value)
(shorthand_property_identifier_pattern) @local
(pair_pattern value: (identifier) @local)
(array_pattern (identifier) @local)
(rest_pattern (identifier) @local)
(assignment_pattern left: (identifier) @local)
(arrow_function parameter: (identifier) @local)
(catch_clause parameter: (identifier) @local)
(for_in_statement left: (identifier) @local)
(function_expression name: (identifier) @local)
(assignment_expression left: (identifier) @rebind right: (_) @value (#not-eq? @rebind "exports"))
(assignment_expression
  left: (member_expression object: (this) property: (_) @field)
  right: (_) @value)

(import_statement (import_clause (identifier) @default) source: (_) @import)
(import_statement (import_clause (namespace_import (identifier) @alias)) source: (_) @import)
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @member alias: (_)? @alias)))
  source: (_) @import)
(import_statement . source: (_) @import)
(call_expression function: (import) arguments: (arguments . (string) @import))
(call_expression function: (import)) @deferred
(call_expression
  function: (identifier) @_function
  arguments: (arguments . (string) @import)
  (#eq? @_function "require"))
(export_statement
  (export_clause (export_specifier name: (_) @member alias: (_)? @alias))
  source: (_) @import @passed)
(export_statement "*" @wildcard source: (_) @import @passed)
(export_statement (namespace_export (_) @alias) source: (_) @import @passed)

(program (export_statement declaration: (_ name: (_) @export)))
(program (export_statement declaration: (_ (variable_declarator name: (identifier) @export))))
(export_statement "default" @export declaration: (_ name: (_) @value))
(export_statement "default" @export value: [(identifier) (member_expression)] @value)
(export_statement
  "default" @export
  value: [
    (arrow_function) (function_expression) (generator_function) (class)
    (object) (call_expression) (new_expression)])
(export_statement (export_clause (export_specifier name: (_) @export !alias)) !source)
(export_statement (export_clause (export_specifier name: (_) @value alias: (_) @export)) !source)

; CommonJS.
(assignment_expression
  left: (member_expression) @export @whole
  right: [(identifier) (member_expression) (call_expression) (new_expression)] @value
  (#eq? @export "module.exports"))
(variable_declarator
  name: (identifier) @value
  value: (assignment_expression left: (_) @export @whole right: [(object) (assignment_expression)])
  (#any-of? @export "module.exports" "exports"))
(assignment_expression
  left: (member_expression object: (_) @_object property: (_) @export)
  right: [(identifier) (member_expression) (call_expression) (new_expression)] @value
  (#any-of? @_object "module.exports" "exports"))
(assignment_expression
  left: (member_expression) @_object
  right: (object (shorthand_property_identifier) @export @value)
  (#eq? @_object "module.exports"))
(assignment_expression
  left: (member_expression) @_object
  right: (object
    (pair
      key: (property_identifier) @export
      value: [(identifier) (member_expression) (call_expression)] @value))
  (#eq? @_object "module.exports"))

(call_expression function: [(identifier) (member_expression) (super)] @call)
(new_expression constructor: [(identifier) (member_expression)] @call)
(decorator [(identifier) (member_expression)] @call)

(arguments [(identifier) (member_expression)] @use)
(array (identifier) @use)
(pair value: [(identifier) (member_expression)] @use)
(shorthand_property_identifier) @use
(return_statement (identifier) @use)
