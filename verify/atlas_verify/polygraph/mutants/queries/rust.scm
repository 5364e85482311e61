[(line_comment) (block_comment)] @comment

(binary_expression operator: _ @binary)
(compound_assignment_expr operator: _ @binary)
(unary_expression ["!" "-"]) @unary

(if_expression condition: (_) @condition)
(while_expression condition: (_) @condition)
(match_pattern condition: (_) @condition)

[(integer_literal) (float_literal)] @number
(boolean_literal) @boolean
[(string_literal) (raw_string_literal)] @string
(call_expression function: [(field_expression field: (_) @opposite) (scoped_identifier name: (_) @opposite)])

(expression_statement
  [(call_expression) (try_expression) (await_expression) (compound_assignment_expr)
   (assignment_expression left: [(field_expression) (index_expression) (unary_expression)])]
  ";") @statement
((if_expression consequence: (block (expression_statement (return_expression)) @early_exit) !alternative)
  (#eq? @early_exit "return;"))
((if_expression consequence: (block (expression_statement (return_expression)) @failure) !alternative)
  (#match? @failure "^return Err\\("))
([(break_expression) (continue_expression)] @jump (#any-of? @jump "break" "continue"))

(return_expression (_) @returned)
(function_item body: (block
  [(identifier) (call_expression) (field_expression) (index_expression) (binary_expression)
   (unary_expression) (type_cast_expression) (reference_expression) (macro_invocation)
   (await_expression)] @returned .))

; Attributes, types, and the inside of macros, which is no syntax tree.
[(attribute_item) (inner_attribute_item) (macro_definition) (token_tree) (type_arguments)
 (extern_modifier)] @never
(array_type length: (_) @never)
(array_expression length: (_) @never)
(field_expression field: (integer_literal) @never)
(field_initializer field: (integer_literal) @never)

; Another truth value would leave a `match` with a case missing.
[(match_pattern (boolean_literal) @never) (tuple_pattern (boolean_literal) @never)
 (tuple_struct_pattern (boolean_literal) @never)]

; Tests kept beside the code.
((attribute_item) @_attribute . [(attribute_item) (line_comment)]* .
  [(mod_item) (function_item) (impl_item) (const_item) (static_item) (trait_item)] @never
  (#match? @_attribute "^#\\[(cfg\\((all\\(([^()]*, *)?)?test[,)]|(\\w+::)*(test|bench|rstest)\\b)"))
((_ (inner_attribute_item) @_attribute) @never (#eq? @_attribute "#![cfg(test)]"))

((macro_invocation macro: (_) @_name) @logging
  (#match? @_name "(^|::)(trace|debug|info|warn|error|log|e?print(ln)?|dbg)$"))

; Messages.
((call_expression function: (field_expression field: (_) @_name) arguments: (_) @quiet)
  (#match? @_name "^(expect|expect_err|context|with_context)$"))
((call_expression function: (_) @_name arguments: (_) @quiet) (#eq? @_name "Err"))
((impl_item trait: (_) @_name) @quiet (#match? @_name "(^|::)Debug$"))

; Tuning.
((call_expression function: (_) @_name) @quiet
  (#match? @_name "(^|::|\\.)(with_capacity|reserve|shrink_to_fit|sleep|drop)$"))
