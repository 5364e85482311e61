; extraction.py explains the captures.

(function_definition name: (identifier) @name) @define.function
(class_definition name: (identifier) @name) @define.class
(type_alias_statement left: (type (identifier) @name)) @define.type
(assignment left: (identifier) @name type: (_) @type) @define.variable
(assignment left: (identifier) @name !type right: (_) @value) @define.variable

(lambda) @scope
(function_definition return_type: (_) @returns)
(class_definition superclasses: (argument_list [(identifier) (attribute)] @base))
(class_definition superclasses: (argument_list (subscript value: (_) @base)))

(parameters (identifier) @local)
(lambda_parameters (identifier) @local)
(default_parameter name: (identifier) @local)
(typed_parameter . (identifier) @local type: (_) @type)
(typed_default_parameter name: (identifier) @local type: (_) @type)
(list_splat_pattern (identifier) @local)
(dictionary_splat_pattern (identifier) @local)
(pattern_list (identifier) @local)
(tuple_pattern (identifier) @local)
(list_pattern (identifier) @local)
(for_statement left: (identifier) @local)
(for_in_clause left: (identifier) @local)
(as_pattern_target (identifier) @local)
(named_expression name: (identifier) @local value: (_) @value)
(global_statement (identifier) @rebind)
(nonlocal_statement (identifier) @rebind)
(case_pattern (dotted_name . (identifier) @local .))

(assignment
  left: (attribute object: (identifier) @_object attribute: (identifier) @field)
  type: (_)? @type
  right: (_) @value
  (#any-of? @_object "self" "cls"))

(import_statement name: (dotted_name) @import @root)
(import_statement name: (aliased_import name: (_) @import alias: (_) @alias))
(import_from_statement module_name: (_) @import name: (dotted_name) @member)
(import_from_statement
  module_name: (_) @import
  name: (aliased_import name: (_) @member alias: (_) @alias))
(import_from_statement module_name: (_) @import (wildcard_import) @wildcard)
(if_statement
  condition: [(identifier) (attribute)] @_condition
  consequence: (_) @deferred
  (#match? @_condition "TYPE_CHECKING$"))

(call function: [(identifier) (attribute)] @call)
(decorator [(identifier) (attribute)] @call)

(argument_list [(identifier) (attribute)] @use)
(keyword_argument value: [(identifier) (attribute)] @use)
