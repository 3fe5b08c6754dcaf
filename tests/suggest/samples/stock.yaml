name: Count the stock
on:
  push:
    branches: [main, "release/**"]
jobs:
  count:
    runs-on: ${{ matrix.system }}
    env: { LIMIT: 10, TITLE: 'It''s (nearly) empty' }
    steps:
      # The list comes first.
      - name: List what's there
        run: ./count --limit "${{ inputs.limit }}" > stock.txt
      - if: contains(fromJSON('["a", "b"]'), github.ref)
        run: |
          sort stock.txt | head -n $((LIMIT + 1))
