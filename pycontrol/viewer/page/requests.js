// HTTP requests. An error response throws an Error whose message is the response body.

// The query of the page's URL holds the token that the server requires.
export const addToken = (url) => url + location.search;

export async function getResponse(url) {
  const response = await fetch(addToken(url)).catch(() => {
    throw new Error("The viewer has stopped. Run `fogtown view` again.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const getJson = async (url) => (await getResponse(url)).json();
export const getImage = async (url) => createImageBitmap(await (await getResponse(url)).blob());

// Returns a function that runs `task` without overlap, and once more after the last call.
export function coalesceCalls(task) {
  let running = null;
  let isPending = false;
  async function runPending() {
    try {
      while (isPending) {
        isPending = false;
        await task();
      }
    } finally {
      running = null;
    }
  }
  return () => {
    isPending = true;
    return (running ??= runPending());
  };
}
