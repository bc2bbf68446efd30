site_name: slopewise
theme:
  name: readthedocs
  highlightjs: false
use_directory_urls: true
exclude_docs: "*.py"
nav:
  - Contents: index.md
  - Tutorials:
      - A first regression: tutorial.md
      - 한국어 튜토리얼: tutorial.ko.md
      - 학위논문: thesis.ko.md
      - A paper's table: paper.md
      - A panel: panel-tutorial.md
  - Guides:
      - The app: app.md
      - Files: files.md
      - Preparing rows: preparing.md
      - Formulas: formulas.md
      - Worked solutions: explain.md
      - Plots and reports: plots.md
      - Inference: inference.md
      - Covariances: covariances.md
      - Prediction: prediction.md
      - Moderation and mediation: mediation.md
      - Diagnostics: diagnostics.md
      - Improving a model: improving.md
      - Ridge and lasso: penalised.md
      - Absorbed effects: panels.md
      - Instruments: instruments.md
      - Time: time.md
      - Tables to publish: tables.md
      - Groups and windows: groups.md
      - Scale: scale.md
      - Saved models: saved-models.md
  - Reference:
      - API: api.md
      - Commands and settings: reference.md
      - Matching other tools: matching.md
      - Accuracy: accuracy.md
      - Speed: speed.md
      - Architecture: architecture.md
