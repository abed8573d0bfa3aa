from django.apps import AppConfig
from django.conf import settings

from classifier.bayes.meaning import encoders


class ClassifierConfig(AppConfig):
    name = "classifier"
    verbose_name = "ClearBayes"

    def ready(self) -> None:
        encoders.use(encoders.from_setting(settings.ENCODER, settings.DATA_DIR / "encoders"))
