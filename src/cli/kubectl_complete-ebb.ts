#!/usr/bin/env node
import { main } from './main.ts';

// kubectl completes a plugin's arguments by running a program of this name.
process.argv.splice(2, 0, '__complete');
await main('kubectl ebb');
