// A handler that logs its arguments, as many do.
export const handlers = { pay: (args) => console.error('paying', args) };
