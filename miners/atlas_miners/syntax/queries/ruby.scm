; extraction.py explains the captures.

(method name: (_) @name) @define.function
(singleton_method name: (_) @name) @define.function
(class name: (_) @name) @define.class
(module name: (_) @name) @define.module
(assignment left: (constant) @name right: (_) @value) @define.variable
(call
  !receiver
  method: (identifier) @_method
  arguments: (argument_list (simple_symbol) @name @define.function)
  (#any-of? @_method "attr_reader" "attr_accessor"))

(block) @scope
(do_block) @scope
(lambda) @scope
(superclass (_) @base)
(call
  !receiver
  method: (identifier) @_method
  arguments: (argument_list [(constant) (scope_resolution)] @base)
  (#any-of? @_method "include" "extend" "prepend"))

(assignment left: (identifier) @local right: (_) @value)
(operator_assignment left: (identifier) @local)
(left_assignment_list (identifier) @local)
(method_parameters (identifier) @local)
(block_parameters (identifier) @local)
(lambda_parameters (identifier) @local)
(destructured_parameter (identifier) @local)
(optional_parameter name: (_) @local)
(keyword_parameter name: (_) @local)
(splat_parameter name: (_) @local)
(hash_splat_parameter name: (_) @local)
(block_parameter name: (_) @local)
(exception_variable (identifier) @local)
(for pattern: (identifier) @local)
(assignment left: (instance_variable) @field right: (_) @value)
(operator_assignment left: (instance_variable) @field right: (_) @value)

(call
  method: (identifier) @_method
  arguments: (argument_list . (string . (string_content) @import .))
  (#eq? @_method "require"))
(call
  method: (identifier) @_method
  arguments: (argument_list . (string . (string_content) @import @relative .))
  (#eq? @_method "require_relative"))

(call receiver: (_) method: (_) @name) @invocation
(call !receiver method: (identifier) @name @bare) @invocation
(identifier) @word

(scope_resolution) @use
(constant) @use
