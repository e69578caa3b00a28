/** A flag, variable or config value that cannot be used. Its message names it. */
export class SettingsError extends Error {}
