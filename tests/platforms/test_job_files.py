"""What `kriger validate` makes of the vendors' files."""

import pytest

from support.paths import ROOT


@pytest.mark.parametrize(
    "example", ["ai-platform/config.yaml", "vertex/config.yaml", "oci/job.yaml"]
)
def test_the_translation_is_a_config_that_means_the_same(kriger, example):
    translation = kriger("validate", ROOT / "configs" / example).stdout
    assert kriger("validate", kriger.write("c.yaml", translation)).stdout == translation


def test_a_placeholder_is_refused_where_a_number_belongs(kriger):
    kriger.write(
        "job.yaml",
        """
        workerPoolSpecs:
        - machineSpec: {machineType: $MACHINE}
          replicaCount: $COUNT
          containerSpec: {imageUri: $IMAGE, command: [train]}
        """,
    )
    result = kriger("validate", "job.yaml", check=False)
    assert result.returncode == 2
    assert result.stderr.startswith(
        "job.yaml:3:17: error: replicaCount: '$COUNT' is an unexpanded placeholder"
    )

    mended = kriger(
        "validate", "job.yaml", "--set", "workerPoolSpecs[0].replicaCount=1"
    )
    assert "$MACHINE, $IMAGE look like unexpanded placeholders" in mended.stderr


def test_the_settings_add_machine_types(kriger):
    kriger.write("job.yaml", {"trainingInput": {"masterType": "m9-huge"}})
    assert "'m9-huge' is not known" in kriger("validate", "job.yaml").stderr

    (kriger.home / "settings.yaml").write_text("machines: {m9-huge: {cpus: 3}}")
    resources = kriger.json("validate", "job.yaml")["job"]["resources"]
    assert resources == {"cpus": 3, "machineType": "m9-huge"}
