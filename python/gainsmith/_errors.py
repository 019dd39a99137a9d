"""Why a job gave no result. A gate that fails is a result, and no error."""


class Error(Exception):
    """The base of every exception of gainsmith's."""


class FileError(Error):
    """A file or a table could not be read or written. The message names the place and the cause."""


class SettingError(Error, ValueError):
    """A keyword or a key of the config cannot be used."""


class DataError(Error, ValueError):
    """A network or some data are sound, but do not suit the job."""


class TrainingError(Error):
    """Training gave no network."""


class DeviceError(Error):
    """A GPU or a compiler is missing, or could not run the code."""


class GainsmithWarning(UserWarning):
    """Something that a job let pass, but you should know."""
