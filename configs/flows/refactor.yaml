# A better structure with the same behaviour. Tests pin that behaviour first.
version: 1
developers: [refactor]
steps:
  discovery:
    does: requirements
    agent: planner
    task: Find out which structure is wanted, and which behaviour and public names must stay.
  plan:
    does: plan
    agent: planner
    task: Split the refactoring into moves, each a feature that leaves the tests passing.
  design:
    does: report
    agent: architect
    task: Describe the structure to end with, and the callers that each move reaches.
  tests:
    does: change
    agent: test
    task: >-
      Where the code to be moved lacks tests, add some that pin what it does today and will still
      hold afterwards. They must pass now. Change no other code.
  implementation:
    does: features
    task: Make this move, and change no behaviour.
  regression:
    does: check
  review:
    does: review
    agent: review
    task: Review the change. Any difference in behaviour fails it.
