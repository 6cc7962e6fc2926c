// A file's text, under both Vitest and the bundler.
declare module '*?raw' {
  const text: string;
  export default text;
}
