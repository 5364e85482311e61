; Markup. Its expressions are code, but its literal attributes are mostly looks.

(jsx_attribute (string) @quiet)
