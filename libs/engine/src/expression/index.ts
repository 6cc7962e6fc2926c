export { ExpressionCompiler, type Operand } from './compiler';
export { Expression } from './expression';
export { MAX_EXPRESSION_LENGTH, MAX_EXPRESSION_NESTING } from './parser';
export { ExpressionError } from './syntax';
export { Value, ValueKind, type Items } from './value';
