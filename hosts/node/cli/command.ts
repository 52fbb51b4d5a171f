export interface Option {
  /** What its value is called in the help. Without this the option is a flag. */
  value?: string;
  multiple?: true;
  about: string;
}

type ValueOf<Of extends Option> = Of extends { multiple: true }
  ? string[]
  : Of extends { value: string }
    ? string
    : boolean;

export interface Invocation<Options extends Record<string, Option> = Record<string, Option>> {
  options: { [Name in keyof Options]?: ValueOf<Options[Name]> };
  positionals: string[];
  /** What follows `--`. */
  rest: string[];
  dir: string;
  json: boolean;
  /** Tells the person something before the result is known. With `--json` it goes to standard error. */
  say(text: string): void;
}

/** The same result for a program and for a person. */
export interface Report {
  json: unknown;
  text: string;
  /** 0 unless given. 1: it ran, and the answer is no. 2 is for a command that could not run. */
  exitCode?: number;
}

export interface Command<Options extends Record<string, Option> = Record<string, Option>> {
  /** What follows the command's name in each of its forms. */
  usage: string[];
  about: string;
  options: Options;
  maxPositionals: number;
  examples: string[];
  /** A command that has written its own output gives only its exit code. */
  run(invocation: Invocation<Options>): Promise<Report | number>;
}

export const defineCommand = <const Options extends Record<string, Option>>(
  command: Command<Options>,
): Command<Options> => command;
