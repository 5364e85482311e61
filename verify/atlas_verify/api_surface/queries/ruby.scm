; The captures are explained in outline.py.
[(class name: (_) @name) (module name: (_) @name)] @declare.scope
(class superclass: (superclass (_) @base)) @it
(singleton_class value: (self)) @declare.singleton

(method name: (_) @name) @declare.function
(singleton_method name: (_) @name) @declare.function @is.static
(method_parameters [(identifier) (destructured_parameter)] @name @declare.parameter)
(optional_parameter name: (_) @name value: (_) @default) @declare.parameter
(keyword_parameter name: (_) @name) @declare.parameter @is.keyword
(keyword_parameter value: (_) @default) @it
(splat_parameter) @declare.parameter @is.rest
(hash_splat_parameter) @declare.parameter @is.keywords
(forward_parameter) @declare.parameter @is.rest @is.forward
[(splat_parameter name: (_) @name) (hash_splat_parameter name: (_) @name)] @it

(assignment left: (constant) @name right: (_) @skip) @declare.constant
(assignment right: [(constant) (scope_resolution) (call)] @is.forwarded) @it
(assignment right: [(integer) (float) (string)] @value) @it
(alias name: (_) @name alias: (_) @target) @declare.alias

; What a class says to itself: `private`, `attr_reader :size`, `include Comparable`.
(call !receiver method: (identifier) @name) @declare.call
(body_statement (identifier) @name @declare.call)
(call arguments: (argument_list [(simple_symbol) (string) (constant) (scope_resolution) (self)] @argument)) @it

[(method body: (_) @skip) (singleton_method body: (_) @skip)]
[(block) (do_block) (lambda)] @skip
