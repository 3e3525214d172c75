slug: gqa
publisher: hudson-and-manning
name: GQA
summary: Multi-step questions about the objects, attributes and relations in a photo.
category: Scene reasoning
metric: Exact-match accuracy
saturation: high
created: 2019-02
authors: Drew A. Hudson and Christopher D. Manning
license: ""
paper_url: https://arxiv.org/abs/1902.09506
project_url: https://cs.stanford.edu/people/dorarad/gqa/about.html
quick_answer: >-
  GQA (Hudson and Manning, 2019) asks questions that take several steps of reasoning about a photo. It tests
  scene understanding in general, so this page lists reported scores and takes no runs. {top_scores}
what_it_tests: >-
  Whether a model can follow a chain of references through a scene, from one object to another, and give a
  short answer.
why_it_matters: >-
  It gives context to a counting score. A model that does well here and counts badly has a narrower problem
  than one that fails at both.
limitations: >-
  Exact match marks a synonym or a full sentence as wrong, which favours models trained on GQA's own answers.
  The questions are machine-made, so they inherit any mistake in the scene graphs.
what_it_measures: |
  Each photo has a scene graph, based on Visual Genome, of its objects, their attributes and their relations.
  A question engine turns the graphs into 22 million questions, each with a program that lists the steps to
  its answer.

  The balanced version evens out the answers within each group of questions, to make guessing from the wording
  harder. The scores on this page are for the balanced test-dev split.
scoring: |
  A reply is right when it matches the one reference answer. Accuracy is the share of questions answered
  rightly. The authors also define further measures, consistency, validity and plausibility among them.

  Countboard does not score GQA. Every figure on this page is cited from its source.
specifications:
  - {name: Task, value: Give a short answer to a question about a photo}
  - {name: Questions, value: "22 million in all, 12,578 in the balanced test-dev split"}
  - {name: Scene graphs, value: Based on Visual Genome}
  - {name: On this site, value: Reported scores only}
related: [refcoco, tallyqa, countbench]
faq:
  - question: What is a good GQA score?
    answer: >-
      For scale, the paper's abstract gives 42.1% for a model that never sees the image and 89.3% for people.
      Fine-tuned and zero-shot scores are not comparable. {top_scores}
  - question: Can I run GQA here?
    answer: >-
      No. A run here reads a count from each reply, and GQA's answers are words. VLMEvalKit can run it.
  - question: What does "testdev balanced" mean?
    answer: >-
      It is the balanced version of the test-dev split: 12,578 questions about 398 images. Scores on the
      validation split or on the unbalanced questions are different figures.
  - question: Which benchmark joins this kind of reasoning with counting?
    answer: >-
      TallyQA. Its complex questions select objects by attribute or relation, and then ask how many there are.
citation: |
  @inproceedings{hudson2019gqa,
    title     = {{GQA}: A New Dataset for Real-World Visual Reasoning and Compositional Question Answering},
    author    = {Hudson, Drew A. and Manning, Christopher D.},
    booktitle = {Proceedings of the IEEE/CVF Conference on Computer Vision and Pattern Recognition (CVPR)},
    pages     = {6700--6709},
    year      = {2019}
  }
