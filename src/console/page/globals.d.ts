declare module '*.css';

interface Window {
  /** Each of an export's data files calls this. */
  botminterView?: (path: string, json: string) => void;
  trustedTypes?: {
    createPolicy(
      name: string,
      rules: { createScriptURL: (url: string) => string },
    ): { createScriptURL: (url: string) => string };
  };
}
