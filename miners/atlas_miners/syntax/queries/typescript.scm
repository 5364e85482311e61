; What TypeScript adds to ecmascript.scm.

(abstract_class_declaration name: (_) @name) @define.class
(interface_declaration name: (_) @name) @define.interface
(type_alias_declaration name: (_) @name) @define.type
(enum_declaration name: (_) @name) @define.type
(internal_module name: (identifier) @name) @define.module
(function_signature name: (_) @name) @define.function
(interface_body (method_signature name: (_) @name) @define.method)
(class_body (method_signature name: (_) @name) @define.method)
(abstract_method_signature name: (_) @name) @define.method
(public_field_definition
  name: (_) @name
  value: [(arrow_function) (function_expression)]) @define.method
(public_field_definition name: (_) @name type: (_)? @type value: (_)? @value) @define.variable
(interface_body (property_signature name: (_) @name type: (_)? @type) @define.variable)
(variable_declarator name: (identifier) @name type: (_)? @type value: (_)? @value) @define.variable

(function_type) @scope
(extends_clause value: (_) @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)
(function_declaration return_type: (_) @returns)
(method_definition return_type: (_) @returns)
(method_signature return_type: (_) @returns)
(variable_declarator value: (arrow_function return_type: (_) @returns))

(required_parameter pattern: (identifier) @local type: (_)? @type)
(optional_parameter pattern: (identifier) @local type: (_)? @type)
(type_parameter name: (_) @local)
(required_parameter
  [(accessibility_modifier) "readonly"]
  pattern: (identifier) @field
  type: (_) @type)

(import_require_clause (identifier) @alias source: (_) @import)
(import_statement "type") @deferred
(export_statement "type" source: (_)) @deferred

(nested_type_identifier) @use
(type_identifier) @use
