; extraction.py explains the captures.

(package_declaration [(identifier) (scoped_identifier)] @package)

(class_declaration name: (_) @name) @define.class
(record_declaration name: (_) @name) @define.class
(enum_declaration name: (_) @name) @define.class
(interface_declaration name: (_) @name) @define.interface
(annotation_type_declaration name: (_) @name) @define.interface
(method_declaration name: (_) @name parameters: (_) @parameters) @define.function
(constructor_declaration name: (_) @name @constructor parameters: (_) @parameters) @define.function
(field_declaration
  type: (_) @type
  declarator: (variable_declarator name: (_) @name)) @define.variable
(constant_declaration
  type: (_) @type
  declarator: (variable_declarator name: (_) @name)) @define.variable
(enum_constant name: (_) @name) @define.variable

(lambda_expression) @scope
[(block) (for_statement) (enhanced_for_statement) (catch_clause)] @scope
(object_creation_expression type: (_) @owner (class_body) @scope)
(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))
(method_declaration type: (_) @returns)

(formal_parameter type: (_) @type name: (_) @local)
(spread_parameter (variable_declarator name: (_) @local))
(local_variable_declaration
  type: (type_identifier) @_type
  declarator: (variable_declarator name: (_) @local value: (_) @value)
  (#eq? @_type "var"))
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @local))
(enhanced_for_statement type: (_) @type name: (_) @local)
(resource type: (_) @type name: (_) @local)
(instanceof_expression right: (_) @type name: (_) @local)
(catch_formal_parameter name: (_) @local)
(lambda_expression parameters: (identifier) @local)
(inferred_parameters (identifier) @local)
(type_parameter (type_identifier) @local)

(import_declaration (scoped_identifier) @import @last . ";")
(import_declaration [(identifier) (scoped_identifier)] @import (asterisk) @wildcard)

(method_invocation object: (_) name: (_) @name arguments: (_) @arguments) @invocation
(method_invocation !object name: (_) @name @bare arguments: (_) @arguments) @invocation
(object_creation_expression type: (_) @name arguments: (_) @arguments) @invocation
(explicit_constructor_invocation constructor: (_) @name arguments: (_) @arguments) @invocation

(scoped_type_identifier) @use
(type_identifier) @use
(field_access) @use
(method_reference) @use
(method_invocation object: (identifier) @use)
(marker_annotation name: (_) @use)
(annotation name: (_) @use)
(argument_list (identifier) @use)
(binary_expression (identifier) @use)
(return_statement (identifier) @use)
