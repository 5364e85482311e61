[(line_comment) (block_comment)] @comment

(binary_expression operator: _ @binary)
(assignment_expression operator: _ @binary)
(update_expression ["++" "--"] @step)
(unary_expression operator: ["!" "-" "~"]) @unary

(if_statement condition: (_) @condition)
(while_statement condition: (_) @condition)
(do_statement condition: (_) @condition)
(ternary_expression condition: (_) @condition)

[(decimal_integer_literal) (hex_integer_literal) (octal_integer_literal) (binary_integer_literal)
 (decimal_floating_point_literal)] @number
[(true) (false)] @boolean
((string_literal) @string (#not-match? @string "^\"\"\""))
(method_invocation name: (_) @opposite)

; An assignment in a constructor, or to a bare name, is often one that the compiler insists on.
(block (expression_statement (method_invocation)) @statement)
(constructor_body (expression_statement (method_invocation)) @statement)
(switch_block_statement_group (expression_statement (method_invocation)) @statement)
(block (expression_statement (assignment_expression left: [(field_access) (array_access)])) @statement)
(if_statement consequence: (block (expression_statement (assignment_expression)) @statement) !alternative)
(block (expression_statement (assignment_expression operator: _ @_symbol)) @statement
  (#not-eq? @_symbol "="))
(if_statement consequence: [(throw_statement) @failure (block (throw_statement) @failure)] !alternative)
(if_statement consequence: [(return_statement) @early_exit (block (return_statement) @early_exit)]
  (#eq? @early_exit "return;"))
(if_statement consequence: [
  (break_statement "break" @jump . ";") (continue_statement "continue" @jump . ";")
  (block [(break_statement "break" @jump . ";") (continue_statement "continue" @jump . ";")])])

(return_statement (_) @returned)

[(annotation) (annotation_type_declaration)] @never
(switch_label (decimal_integer_literal) @never)
((variable_declarator name: (_) @_name) @never (#eq? @_name "serialVersionUID"))

((method_invocation object: (_) @_object) @logging
  (#match? @_object "(?i)(^|\\.)(log|logger)$|^System\\.(out|err)$"))
((method_invocation name: (_) @_name) @logging (#any-of? @_name "printStackTrace" "getLogger"))

; Messages.
(throw_statement (_ arguments: (_) @quiet))
((object_creation_expression type: (_) @_name arguments: (_) @quiet)
  (#match? @_name "(Error|Exception)$"))
((method_invocation name: (_) @_name arguments: (argument_list (string_literal) @quiet))
  (#match? @_name "^(requireNonNull|check[A-Z]\\w*)$"))

; Tuning, and checks that are meant never to fire.
((method_declaration name: (_) @_name) @quiet (#eq? @_name "hashCode"))
((method_invocation name: (_) @_name) @quiet (#any-of? @_name "sleep" "ensureCapacity"))
((object_creation_expression type: (_) @_name arguments: (argument_list (decimal_integer_literal) @quiet))
  (#match? @_name "^(StringBuilder|ArrayList|(Linked)?Hash(Map|Set))\\b"))
(assert_statement) @quiet
