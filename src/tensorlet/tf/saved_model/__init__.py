"""`tf.saved_model`."""

from .._namespace import missing_names as _missing_names
from .builder import SavedModelBuilder as Builder
from .builder import simple_save
from .constants import *
from .loader import *
from .signature_constants import *
from .signature_def_utils import *
from .tag_constants import *
from .utils import *

__getattr__ = _missing_names(__name__)
