/** About two million tokens. */
export const maxPromptCharacters = 8_000_000;

/** Of all the images in a conversation together. */
export const maxPromptImageBytes = 256 * 2 ** 20;

/** Of one client, running or waiting. */
export const maxOpenRequests = 256;
