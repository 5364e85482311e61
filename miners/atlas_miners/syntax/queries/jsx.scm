; An element with a capital calls a component.

(jsx_opening_element name: (_) @call (#match? @call "^[A-Z]|[.]"))
(jsx_self_closing_element name: (_) @call (#match? @call "^[A-Z]|[.]"))
(jsx_expression [(identifier) (member_expression)] @use)
