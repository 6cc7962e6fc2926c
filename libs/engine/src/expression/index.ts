export { ExpressionCompiler, type Operand } from './compiler';
export { Expression } from './expression';
export { ExpressionError } from './syntax';
export { Value, ValueKind, type Items } from './value';
