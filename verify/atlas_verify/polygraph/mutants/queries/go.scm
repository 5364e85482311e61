(comment) @comment

(binary_expression operator: _ @binary)
(assignment_statement operator: _ @binary)
(inc_statement "++" @step)
(dec_statement "--" @step)
(unary_expression operator: ["!" "-"]) @unary

(if_statement condition: (_) @condition)
(for_statement . [(call_expression) (identifier) (selector_expression)] @condition)

[(int_literal) (float_literal)] @number
[(true) (false)] @boolean
[(interpreted_string_literal) (raw_string_literal)] @string
(call_expression function: [(identifier) @opposite (selector_expression field: (_) @opposite)])

(statement_list [(assignment_statement) (defer_statement) (go_statement) (send_statement)] @statement
  (#not-match? @statement "^_ *= *\\w+$"))
(statement_list (expression_statement (call_expression)) @statement
  (#not-match? @statement "^panic\\("))
(if_statement consequence: (block (statement_list (expression_statement) @failure))
  (#match? @failure "^panic\\(") !alternative)
(if_statement consequence: (block (statement_list (return_statement) @early_exit))
  (#eq? @early_exit "return") !alternative)
(if_statement consequence: (block (statement_list [(break_statement) (continue_statement)] @jump))
  (#any-of? @jump "break" "continue"))

(return_statement (expression_list (_) @returned))

; Imports, types, and checks that only the compiler makes.
(import_declaration) @never
(array_type length: (_) @never)
(expression_case value: (expression_list (int_literal) @never))
(field_declaration tag: (_) @never)
((var_spec name: (_) @_name) @never (#eq? @_name "_"))

((call_expression function: (_) @_name) @logging
  (#match? @_name "(?i)(^|\\.)(log|slog|logger|klog|logrus)\\.(print|debug|info|warn|error|trace|log)|^fmt\\.print|^(debug)?print"))

; Messages.
((call_expression function: (_) @_name arguments: (_) @quiet)
  (#match? @_name "^(panic|errors\\.New|fmt\\.Errorf|log\\.(Fatal|Panic)\\w*)$"))

; Tuning, and sets of characters, to which another adds nothing.
((call_expression function: (_) @_name arguments: (argument_list (_) (interpreted_string_literal) @quiet))
  (#match? @_name "^strings\\.(Trim(Left|Right)?|\\w+Any)$"))
((call_expression function: (_) @_name) @quiet (#match? @_name "^time\\.Sleep$|\\.Grow$"))
((call_expression function: (_) @_name arguments: (argument_list (slice_type) (_) (_) @quiet))
  (#eq? @_name "make"))
((call_expression function: (_) @_name arguments: (argument_list (map_type) (_) @quiet))
  (#eq? @_name "make"))
