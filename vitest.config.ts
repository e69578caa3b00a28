import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // Each cluster test file runs a control plane of its own, and more than two of those starve a small machine.
    maxWorkers: 2,
    projects: [
      { test: { name: 'unit', include: ['src/**/*.test.ts'], testTimeout: 60_000 } },
      {
        test: {
          name: 'cluster',
          include: ['test/**/*.test.ts'],
          globalSetup: 'test/support/global-setup.ts',
          testTimeout: 180_000,
          hookTimeout: 240_000,
        },
      },
    ],
  },
});
