; extraction.py explains the captures.

(function_item name: (_) @name) @define.function
(function_signature_item name: (_) @name) @define.function
(struct_item name: (_) @name) @define.class
(union_item name: (_) @name) @define.class
(enum_item name: (_) @name) @define.type
(type_item name: (_) @name) @define.type
(trait_item name: (_) @name) @define.interface
(mod_item name: (_) @name body: (_)) @define.module
(macro_definition name: (_) @name) @define.macro
(const_item name: (_) @name type: (_) @type) @define.variable
(static_item name: (_) @name type: (_) @type) @define.variable
(field_declaration name: (_) @name type: (_) @type) @define.variable
(enum_variant name: (_) @name) @define.variable

(impl_item type: (_) @owner) @scope
(closure_expression) @scope
[(match_arm) (block) (if_expression) (while_expression) (for_expression)] @scope
(impl_item trait: (_) @base)
(trait_item bounds: (trait_bounds [(type_identifier) (scoped_type_identifier)] @base))
(type_item type: (_) @base)
(function_item return_type: (_) @returns)
(function_signature_item return_type: (_) @returns)

(parameter pattern: (identifier) @local type: (_) @type)
(closure_parameters (identifier) @local)
(let_declaration pattern: (identifier) @local type: (_)? @type value: (_)? @value) @declaration
(for_expression pattern: (identifier) @local)
(tuple_pattern (identifier) @local)
(tuple_struct_pattern type: (_) (identifier) @local)
(field_pattern name: (shorthand_field_identifier) @local)
(field_pattern pattern: (identifier) @local)
(slice_pattern (identifier) @local)
(reference_pattern (identifier) @local)
(captured_pattern . (identifier) @local)
(match_pattern . (identifier) @local (#match? @local "^[a-z]"))
(ref_pattern (identifier) @local)
(mut_pattern (identifier) @local)
(type_parameter name: (_) @local)

(mod_item name: (_) @import @relative @alias !body)
(use_declaration argument: [(identifier) (scoped_identifier)] @path)
(use_list [(identifier) (scoped_identifier) (self)] @path)
(use_as_clause path: (_) @path alias: (_) @alias)
(use_wildcard (_) @path) @wildcard
((use_wildcard) @path @wildcard (#eq? @path "*"))

(call_expression
  function: [(identifier) (scoped_identifier) (field_expression)] @call)
(call_expression function: (generic_function function: (_) @call))
(macro_invocation macro: (_) @call)
(token_tree (identifier) @token . (token_tree . "("))

(scoped_type_identifier) @use
(type_identifier) @use
(scoped_identifier) @use
(arguments (identifier) @use)
(binary_expression (identifier) @use)
