import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { type Socket, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { eventually, Hopeless } from './eventually.ts';

export interface ProcessOptions {
  /** The whole environment, besides PATH and a HOME that is empty. Nothing else is inherited. */
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Standard input. */
  input?: string;
  /** Called with output from either stream, as it arrives. */
  onOutput?: (text: string) => void;
}

export interface Finished {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

/**
 * Runs a shell command when this process ends, however it ends: the shell waits on a pipe that the kernel closes.
 * Returns a function that calls it off.
 */
function afterOurExit(command: string, argument: string): () => void {
  const shell = spawn('/bin/sh', ['-c', `read _ || ${command}`, 'sh', argument], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  shell.unref();
  (shell.stdin as Socket).unref().on('error', () => {});
  return () => shell.stdin.end('\n');
}

let scratchRoot: string | undefined;

/** A new empty folder, removed when this process ends. */
export function scratchFolder(): string {
  if (!scratchRoot) {
    scratchRoot = mkdtempSync(join(tmpdir(), 'kube-ebb-'));
    // The pause lets servers that write there be killed first.
    afterOurExit('{ sleep 1; rm -rf "$1"; }', scratchRoot);
  }
  return mkdtempSync(join(scratchRoot, 'd'));
}

/** A loopback port that is free now. It is below the ephemeral range, so no outgoing connection will take it. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 22_000);
    const free = await new Promise<boolean>((resolve) => {
      const server = createServer().on('error', () => resolve(false));
      server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
    });
    if (free) return port;
  }
}

/** A program in the background, with its output captured. It never outlives this process. */
export class Running {
  stdout = '';
  stderr = '';
  /** Both streams, in order of arrival. */
  output = '';
  running = true;
  readonly pid: number;
  readonly finished: Promise<Finished>;
  readonly #child: ChildProcessWithoutNullStreams;

  constructor(command: string, args: readonly string[], { env, cwd, input, onOutput }: ProcessOptions = {}) {
    const child = spawn(command, args, { cwd, env: { PATH: process.env.PATH, HOME: scratchFolder(), ...env } });
    this.#child = child;
    child.on('error', (error) => this.#capture('stderr', `${error.message}\n`));
    this.pid = child.pid ?? Number.NaN;
    if (child.pid) child.on('exit', afterOurExit('kill -9 "$1"', String(child.pid)));
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].setEncoding('utf8').on('data', (text: string) => this.#capture(stream, text));
      if (onOutput) child[stream].on('data', onOutput);
    }
    child.stdin.on('error', () => {}).end(input);
    this.finished = new Promise((resolve) => {
      child.on('close', (code, signal) => {
        this.running = false;
        resolve({ code, signal, stdout: this.stdout, stderr: this.stderr });
      });
    });
  }

  /** The lines printed so far, on either stream, that contain `pattern`. */
  lines(pattern: string | RegExp = ''): string[] {
    const complete = this.output.split('\n').slice(0, -1);
    return complete.filter((line) => (typeof pattern === 'string' ? line.includes(pattern) : line.match(pattern)));
  }

  /** Waits for the `count`th line that contains `pattern`, earlier lines included, and returns it. */
  waitForLine(pattern: string | RegExp, { count = 1, timeout = 60_000 } = {}): Promise<string> {
    return eventually(
      () => {
        const line = this.lines(pattern)[count - 1];
        if (line !== undefined) return line;
        const message = `No line with ${pattern} in:\n${this.output.slice(-5000)}`;
        throw this.running ? new Error(message) : new Hopeless(`The program has ended. ${message}`);
      },
      { timeout, interval: 20 },
    );
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  /** Signals the program, frozen or not, and waits for its end. */
  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<Finished> {
    this.signal(signal);
    this.signal('SIGCONT');
    return this.finished;
  }

  #capture(stream: 'stdout' | 'stderr', text: string): void {
    this[stream] += text;
    this.output += text;
  }
}

/** Runs a program to its end and returns its standard output. Throws unless it succeeds. */
export async function runOrThrow(command: string, args: readonly string[], options?: ProcessOptions): Promise<string> {
  const { code, stdout, stderr } = await new Running(command, args, options).finished;
  if (code !== 0) throw new Error(`${[command, ...args].join(' ')} exited with ${code}:\n${stderr}${stdout}`);
  return stdout;
}
