/** What a promise rejects with. It fails if the promise resolves. */
export const rejection = (promise) =>
  promise.then(
    () => Promise.reject(new Error('this should have been refused')),
    (error) => error,
  );
