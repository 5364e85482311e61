(comment) @comment

(binary operator: _ @binary (#not-eq? @binary "<<"))
(operator_assignment operator: _ @binary)
(unary operator: ["!" "not" "-"]) @unary

(if condition: (_) @condition)
(unless condition: (_) @condition)
(elsif condition: (_) @condition)
(while condition: (_) @condition)
(until condition: (_) @condition)
(if_modifier condition: (_) @condition)
(unless_modifier condition: (_) @condition)
(while_modifier condition: (_) @condition)
(conditional condition: (_) @condition)

[(integer) (float)] @number
[(true) (false)] @boolean
(string) @string
(call receiver: (_) method: (_) @opposite)

; Any expression can be a body's result, so taking one away covers both effects and results.
(method body: (body_statement [(call) (operator_assignment) (binary) (yield) (super)] @statement))
(singleton_method body: (body_statement [(call) (operator_assignment) (binary)] @statement))
(do_block body: (body_statement [(call) (operator_assignment) (binary)] @statement))
(then [(call) (operator_assignment) (binary)] @statement)
(else [(call) (operator_assignment) (binary)] @statement)
(do [(call) (operator_assignment) (binary)] @statement)
(if_modifier body: [(call) (operator_assignment) (binary)] @statement)
(unless_modifier body: [(call) (operator_assignment) (binary)] @statement)
([(break) (next)] @jump (#any-of? @jump "break" "next"))

(return (argument_list . (_) @returned .))
(method body: (body_statement [(identifier) (instance_variable) (element_reference)] @returned .))
(assignment right: (_) @assigned)
((call arguments: (argument_list (_) @argument) @_all) (#match? @_all "^\\("))
(pair value: (_) @element)

((call !receiver method: (_) @_name) @never
  (#match? @_name "^(require|require_relative|autoload|sig|include|extend)$"))

((call receiver: (_) @_object) @logging (#match? @_object "(?i)(^|[.@$])(log|logger|stderr)$"))
((call !receiver method: (_) @_name) @logging (#any-of? @_name "puts" "warn" "p" "pp"))

; Messages and tuning.
((call !receiver method: (_) @_name arguments: (_) @quiet) (#any-of? @_name "raise" "fail" "abort"))
((call method: (_) @_name arguments: (argument_list . (string) @quiet .)) (#eq? @_name "count"))
((method name: (_) @_name) @quiet (#eq? @_name "inspect"))
((call !receiver method: (_) @_name) @quiet (#eq? @_name "sleep"))
