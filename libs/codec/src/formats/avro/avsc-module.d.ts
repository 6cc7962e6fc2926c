declare module '*.avsc' {
  const schema: object;
  export default schema;
}
