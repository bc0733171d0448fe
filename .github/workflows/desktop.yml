name: desktop
on:
  push: { branches: [main], tags: ["v*"] }
  pull_request:
permissions: { contents: read }

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix: { node: [20, 22, 24] }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: "${{ matrix.node }}", cache: npm }
      - run: node scripts/setup.mjs --browser
      # With the binary in place, the tests of the desktop app run instead of being skipped.
      - run: npx install-electron --no
        if: matrix.node != 20
      - run: xvfb-run -a .ci/run

  installers:
    needs: test
    runs-on: ${{ matrix.os }}
    strategy:
      matrix: { os: [ubuntu-latest, macos-latest, windows-latest] }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 24, cache: npm }
      - run: npm run dist
      - uses: actions/upload-artifact@v4
        with:
          name: interlock-${{ matrix.os }}
          path: |
            release/*.deb
            release/*.tar.gz
            release/*.dmg
            release/*.exe
