name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-22.04, ubuntu-24.04]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Keep StarPU between runs
        uses: actions/cache@v4
        with:
          path: ~/.cache/halograph/starpu-*
          key: starpu-${{ matrix.system }}-${{ hashFiles('tools/setup/starpu.sh') }}
      - run: ./run test
        env:
          CTEST_PARALLEL_LEVEL: 2
