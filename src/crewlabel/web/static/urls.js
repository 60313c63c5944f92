// Builds the addresses that scripts use. They start where this file was loaded from, so a sub-path needs no setting.

const root = new URL("..", import.meta.url).pathname;

export const apiUrl = (route) => `${root}api/v1/${route}`;
export const ownerUrl = (page) => `${root}owner/${page}`;
