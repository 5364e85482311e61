; extraction.py explains the captures.

(package_clause (package_identifier) @package)

(function_declaration name: (_) @name) @define.function
(method_declaration receiver: (_) @owner name: (_) @name) @define.method
(type_spec name: (_) @name type: (struct_type)) @define.class
(type_spec name: (_) @name type: (interface_type)) @define.interface
(type_spec name: (_) @name) @define.type
(type_alias name: (_) @name) @define.type
(type_alias type: (_) @base)
(type_spec type: (interface_type (method_elem name: (_) @name) @define.method))
(type_spec
  type: (struct_type (_ (field_declaration name: (_) @name type: (_) @type) @define.variable)))
(const_spec name: (identifier) @name) @define.variable
(var_spec name: (identifier) @name type: (_) @type) @define.variable
(var_spec . name: (identifier) @name value: (expression_list . (_) @value)) @define.variable
(var_spec name: (identifier) @name) @define.variable

(func_literal) @scope
[
  (block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
  (expression_case) (type_case) (default_case) (communication_case)
] @scope
(function_type) @scope
(type_spec type: (struct_type (_ (field_declaration !name type: (_) @base))))
(type_spec type: (interface_type (type_elem . (_) @base .)))
(function_declaration result: (_) @returns)
(method_declaration result: (_) @returns)
(method_elem result: (_) @returns)

(parameter_declaration name: (_) @local type: (_) @type)
(variadic_parameter_declaration name: (_) @local)
(type_parameter_declaration name: (_) @local)
(short_var_declaration
  left: (expression_list . (identifier) @local)
  right: (expression_list . (_) @value)) @declaration
(short_var_declaration left: (expression_list (identifier) @local)) @declaration
(range_clause left: (expression_list (identifier) @local)) @declaration
(receive_statement left: (expression_list (identifier) @local))
(type_switch_statement alias: (expression_list (identifier) @local))

(import_spec !name path: (_) @import @last)
(import_spec name: (package_identifier) @alias path: (_) @import)
(import_spec name: (dot) @wildcard path: (_) @import)
(import_spec name: (blank_identifier) path: (_) @import)

(call_expression function: [(identifier) (selector_expression)] @call)
(call_expression function: (index_expression operand: (_) @call))
(type_conversion_expression type: (generic_type type: (_) @call))

(qualified_type) @use
(type_identifier) @use
(selector_expression) @use
(argument_list (identifier) @use)
(expression_list (identifier) @use)
(binary_expression (identifier) @use)
(keyed_element value: (literal_element (identifier) @use))
