; A capture names an operator in finding.py or a region in regions.py. One that starts with `_`
; only serves a predicate.

(comment) @comment

(comparison_operator operators: _ @binary)
(boolean_operator operator: _ @binary)
(binary_operator operator: _ @binary)
(augmented_assignment operator: _ @binary)
(not_operator) @unary
(unary_operator operator: ["-" "~"]) @unary

(if_statement condition: (_) @condition)
(elif_clause condition: (_) @condition)
(while_statement condition: (_) @condition)
(conditional_expression "if" . (_) @condition)
(if_clause (_) @condition)

[(integer) (float)] @number
[(true) (false)] @boolean
(string) @string
(call function: [(identifier) @opposite (attribute attribute: (identifier) @opposite)])

(expression_statement . [(call) (await) (augmented_assignment)] .) @statement
(expression_statement (assignment left: [(attribute) (subscript)] right: (none))) @statement
(delete_statement) @statement
(raise_statement) @failure
(if_statement consequence: (block (return_statement) @early_exit (#eq? @early_exit "return")))
[(break_statement) (continue_statement)] @jump
(for_statement right: (_) @items)
(for_in_clause right: (_) @items)

(return_statement (_) @returned)
(yield "yield" . (_) @returned)
(lambda body: (_) @returned)
(assignment right: (_) @assigned)
(call arguments: (argument_list (_) @argument))
(dictionary (pair value: (_) @element))
(list (_) @element)
(tuple (_) @element)
(set (_) @element)

; Types, documentation and what runs only for a type checker.
[(type) (type_alias_statement) (dict_pattern) (complex_pattern)] @never
(expression_statement . [(string) (concatenated_string)] .) @never
((if_statement condition: (_) @_test @never consequence: (_) @never)
  (#match? @_test "^(\\w+\\.)?TYPE_CHECKING$"))
((call function: (_) @_name arguments: (argument_list . (_) @never))
  (#match? @_name "^((t|typing)\\.)?cast$"))
((call function: (_) @_name) @never
  (#match? @_name "^(\\w+\\.)?(TypeVar|TypeVarTuple|ParamSpec|NewType)$"))
((assignment type: (_) @_type) @never (#match? @_type "TypeAlias$"))
((decorated_definition (decorator) @_name) @never (#match? @_name "^@(\\w+\\.)?overload"))
(module (expression_statement
  (assignment left: (identifier) @_name right: [(subscript) (binary_operator)]) @quiet
  (#match? @_name "^_?[A-Z]+[a-z]")))

((call function: (attribute object: (_) @_object attribute: (_) @_method)) @logging
  (#match? @_object "(?i)(^|[._])(log|logger|logging)(\\(\\))?$|get_?logger\\(")
  (#match? @_method "^(trace|debug|info|warn|warning|error|exception|critical|fatal|log|isEnabledFor)$"))
((call function: (_) @_name) @logging (#match? @_name "^print$|(^|\\.)(getLogger|get_logger)$"))
; A project's own helper. `log_in` is no such thing, nor is a `log_loss` whose result is used.
((expression_statement . (call function: (_) @_name) .) @logging
  (#match? @_name "(^|\\.)(_*(log|warn)_\\w+|_+(log|warn))$")
  (#not-match? @_name "log_(in|out|on|off)($|_)"))

; Messages.
(raise_statement (call arguments: (_) @quiet))
((call function: (_) @_name arguments: (_) @quiet)
  (#match? @_name "(Error|Exception|Warning)$|^(warnings\\.)?warn$|^(_|n?gettext)$"))
((assignment left: (_) @_name right: [(string) (concatenated_string) (parenthesized_expression)] @quiet)
  (#match? @_name "(?i)(^|[._])(msg|message|help|usage|description)$"))
((keyword_argument name: (_) @_name) @quiet
  (#match? @_name "^(msg|message|help|help_text|description|doc|epilog|metavar|verbose_name|stacklevel)$"))
((function_definition name: (_) @_name) @quiet (#eq? @_name "__repr__"))

; Tuning, declarations, and checks that are meant never to fire.
((keyword_argument name: (_) @_name value: [(integer) (float)]) @quiet
  (#match? @_name "^(timeout|maxsize|buffering|chunk_?size)$"))
((call function: (_) @_name) @quiet (#match? @_name "(^|\\.)sleep$"))
((call function: (attribute attribute: (_) @_name) arguments: (argument_list (string) @quiet))
  (#match? @_name "^[lr]?strip$"))
((assignment left: (identifier) @_name) @quiet
  (#match? @_name "^__(all|slots|version|author|email|license|copyright|doc)__$"))
((if_statement condition: (_) @_test) @quiet (#match? @_test "^__name__ *== *.__main__.$"))
((raise_statement) @quiet (#match? @quiet "^raise (NotImplementedError|AssertionError)"))
(assert_statement) @quiet
