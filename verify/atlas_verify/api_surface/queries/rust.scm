; The captures are explained in outline.py.
(mod_item name: (_) @name) @declare.module
(mod_item body: (_) @is.inline) @it
(use_declaration argument: (_) @tree) @declare.use
(extern_crate_declaration name: (_) @tree) @declare.use
(macro_definition name: (_) @name) @declare.macro
(macro_invocation (token_tree) @tokens) @declare.invocation

[(struct_item name: (_) @name) (union_item name: (_) @name)] @declare.struct
(enum_item name: (_) @name) @declare.enum
(enum_variant name: (_) @name) @declare.variant
(field_declaration name: (_) @name type: (_) @type) @declare.field
(ordered_field_declaration_list type: (_) @type @declare.field)
((ordered_field_declaration_list (visibility_modifier) @is.pub . type: (_) @it) (#eq? @is.pub "pub"))
(trait_item name: (_) @name) @declare.trait
(trait_item bounds: (trait_bounds (_) @base)) @it
(impl_item type: (_) @owner) @declare.impl
(impl_item trait: (_) @base) @it
(type_item name: (_) @name type: (_) @type) @declare.alias
(associated_type name: (_) @name) @declare.alias @is.required
[(const_item name: (_) @name type: (_) @type) (static_item name: (_) @name type: (_) @type)] @declare.value
(const_item !value) @it @is.required
(_ value: [(integer_literal) (string_literal) (boolean_literal)] @value) @it

(function_item name: (_) @name) @declare.function
(function_signature_item name: (_) @name) @declare.function @is.required
(_ return_type: (_) @type) @it
(_ (function_modifiers ["async" "const" "unsafe"] @modifier)) @it
(parameter pattern: (_) @name type: (_) @type) @declare.parameter
(self_parameter (self) @name) @type @declare.parameter
(_ type_parameters: (type_parameters (_ name: [(type_identifier) (identifier)] @generic))) @it

((_ (visibility_modifier) @is.pub) @it (#eq? @is.pub "pub"))

[(block) (type_parameters) (where_clause) (macro_rule)] @skip
[(const_item value: (_) @skip) (static_item value: (_) @skip)]
[(lifetime) (line_comment) (block_comment)] @noise
