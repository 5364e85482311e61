; What JavaScript and TypeScript share.

(comment) @comment

(binary_expression operator: _ @binary)
(augmented_assignment_expression operator: _ @binary)
(update_expression operator: _ @step)
(unary_expression operator: ["!" "-" "~"]) @unary

(if_statement condition: (_) @condition)
(while_statement condition: (_) @condition)
(do_statement condition: (_) @condition)
(ternary_expression condition: (_) @condition)

(number) @number
[(true) (false)] @boolean
[(string) (template_string)] @string
(call_expression function: (member_expression property: (_) @opposite))

((expression_statement
  [(call_expression) (await_expression) (assignment_expression) (augmented_assignment_expression)
   (unary_expression operator: "delete")]) @statement
  (#not-match? @statement "^super *\\("))
(throw_statement) @failure
(if_statement consequence: [(return_statement) @early_exit (statement_block (return_statement) @early_exit)]
  (#match? @early_exit "^return;?$"))
(if_statement consequence: [
  (break_statement "break" @jump !label) (continue_statement "continue" @jump !label)
  (statement_block [(break_statement "break" @jump !label) (continue_statement "continue" @jump !label)])])
(for_in_statement right: (_) @items)

(return_statement (_) @returned)
(arrow_function body: (expression) @returned)
(variable_declarator name: (identifier) value: (_) @assigned)
(arguments (_) @argument)
(pair value: (_) @element)
(array (_) @element)

; Imports, directives, and tests kept beside the code.
(import_statement) @never
(export_statement source: (_) @never)
(expression_statement (string)) @never
((variable_declarator value: (_) @never) (#match? @never "^require\\([^)]*\\)[.\\w]*$"))
((call_expression function: (_) @_name arguments: (_) @never) (#match? @_name "^(require|import|require\\(.debug.\\))$"))
((if_statement condition: (_) @_test) @never (#match? @_test "import\\.meta\\.vitest"))

((call_expression function: (_) @_name) @logging
  (#match? @_name "(?i)^(debug|log|deprecate)$|(^|[._])(console|log|logger)\\??\\.\\w+$"))

; Messages.
(throw_statement (_ arguments: (_) @quiet))
((new_expression constructor: (_) @_name arguments: (_) @quiet) (#match? @_name "(Error|Exception)$"))
((pair key: (_) @_name value: [(string) (template_string)]) @quiet
  (#match? @_name "^(msg|message|description|help)$"))
((variable_declarator name: (_) @_name value: [(string) (template_string)] @quiet)
  (#match? @_name "(?i)(msg|message)$"))
((call_expression function: (_) @_name arguments: (_) @quiet) (#eq? @_name "Symbol"))

; Tuning.
((call_expression function: (_) @_name arguments: (arguments (number) @quiet))
  (#match? @_name "(^|\\.)(setTimeout|setInterval|sleep)$"))
