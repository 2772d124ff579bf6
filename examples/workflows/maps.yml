# A GitHub Actions workflow for a mod: copy it to .github/workflows/. It expects a config.toml that names the maps
# and the game folders, and these settings in the repository:
#
#   variable  HOTBRUSH_GIT, HOTBRUSH_REV    where to install hotbrush from, and which commit
#   variable  MAP_CACHE                     the remote cache, such as https://cache.example.org/maps
#   secret    MAP_CACHE_READ, MAP_CACHE_WRITE    its tokens
name: Maps

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5

      - id: compiler
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/hotbrush
          key: hotbrush-${{ runner.os }}-${{ vars.HOTBRUSH_REV }}
      - if: steps.compiler.outputs.cache-hit != 'true'
        env:
          GIT: ${{ vars.HOTBRUSH_GIT }}
          REV: ${{ vars.HOTBRUSH_REV }}
        run: cargo install --locked --git "$GIT" --rev "$REV" hotbrush

      # Only what has been merged may write to the cache. A pull request reads it.
      - name: Build this shard's maps
        env:
          REMOTE: ${{ vars.MAP_CACHE }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          PUSH: ${{ github.event_name == 'push' && 'yes' || '' }}
          HOTBRUSH_TOKEN: ${{ github.event_name == 'push' && secrets.MAP_CACHE_WRITE || secrets.MAP_CACHE_READ }}
        run: >
          hotbrush build --no-daemon --out built --annotate github
          --shard "$SHARD" --remote "$REMOTE" ${PUSH:+--push}

      - uses: actions/upload-artifact@v4
        with:
          name: maps-${{ matrix.shard }}
          path: built/
          if-no-files-found: ignore
