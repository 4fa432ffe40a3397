# conda env create -f environment.yml && conda activate mfrl && mfrl lab
name: mfrl
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - beautifulsoup4>=4.12
  - click>=8.1
  - filelock>=3.13
  - gymnasium>=1.2.3
  - jinja2>=3.1
  - jupyterlab>=4.2
  - jupytext>=1.16
  - markdown-it-py>=3
  - matplotlib-base>=3.9
  - msgspec>=0.19
  - nbgrader>=0.9.5
  - nh3>=0.2.18
  - numba>=0.61
  - numpy>=2.0
  - openpyxl>=3.1
  - pillow>=10
  - platformdirs>=4
  - psutil>=5.9
  - python-tzdata
  - scipy>=1.13
  - threadpoolctl>=3.5
  - tomlkit>=0.13
  - tqdm>=4.66
  - pip>=23
  - pip:
      - .  # With deno, mini-racer and sphinx-mathjax-offline, which come from PyPI.
