# More, or better, of something that the project does already.
version: 1
developers: [backend, frontend]
steps:
  discovery:
    does: requirements
    agent: planner
    task: >-
      Find out how this works today, what must change, and what must stay as it is. Make what must
      stay a requirement too.
  plan:
    does: plan
    agent: planner
    task: Split the requirements into features.
  design:
    does: report
    agent: architect
    task: >-
      Say which code, callers and tests the change reaches, and how to make it without breaking
      them. Keep it as short as the change allows.
  implementation:
    does: features
    task: Implement it as designed. Tests and docs are later steps.
  tests:
    does: change
    agent: test
    task: Test the new behaviour, and the old behaviour that must stay. Run the tests.
  regression:
    does: check
  review:
    does: review
    agent: review
    task: Review the change against each requirement. Look for callers that it breaks.
  docs:
    does: change
    agent: docs
    task: Correct whatever the project's documentation now gets wrong or leaves out. Change no code.
