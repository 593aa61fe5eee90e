import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("ZONETIDE_")]:
    del os.environ[name]
