"""Small scans in the forms that users bring them, written by nibabel and pydicom."""

import json

import nibabel as nib
import numpy as np
import pydicom
from pydicom import uid

NAME, PATIENT_ID = "Zebrowski^Quentin", "MRN7734120"
_CLASSES = {
    "PT": uid.PositronEmissionTomographyImageStorage,
    "MR": uid.MRImageStorage,
    "CT": uid.CTImageStorage,
}
# A DICOM series from `write_series` lies here, in RAS.
DICOM_AFFINE = np.array([[-2, 0, 0, 10], [0, -3, 0, 20], [0, 0, 4, 30], [0, 0, 0, 1.0]])
AFFINE = np.array([[2, 0, 0, -5], [0, 3, 0, 7], [0, 0, 4, 11], [0, 0, 0, 1.0]])


def ramp(shape=(6, 5, 4)):
    """Every voxel has its own value, so any flip or swap shows."""
    return np.arange(1, np.prod(shape) + 1, dtype=np.float32).reshape(shape)


def write_nifti(path, data=None, affine=AFFINE, **sidecar):
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Nifti1Image(ramp() if data is None else data, affine), path)
    if sidecar:
        path.with_name(path.name.split(".")[0] + ".json").write_text(json.dumps(sidecar))
    return path


def dataset(**fields):
    made = pydicom.Dataset()
    made.update({key: value for key, value in fields.items() if value is not None})
    return made


def dose(tracer, start=None):
    return [dataset(Radiopharmaceutical=tracer, RadiopharmaceuticalStartTime=start)]


def image(pixels, modality="PT", **fields):
    """`pixels` is [column, row], or [column, row, image]."""
    usual = {
        "SOPClassUID": _CLASSES.get(modality, uid.SecondaryCaptureImageStorage),
        "SOPInstanceUID": uid.generate_uid(),
        "Modality": modality,
        "PatientName": NAME,
        "PatientID": PATIENT_ID,
        "StudyDate": "20210304",
        "SeriesNumber": 1,
        "ImageType": ["ORIGINAL", "PRIMARY"],
        "CorrectedImage": ["DECY", "ATTN"] if modality == "PT" else None,
        "Columns": pixels.shape[0],
        "Rows": pixels.shape[1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 1,
        "PixelData": pixels.T.astype("<i2").tobytes(),
    }
    made = dataset(**usual | fields)
    made.file_meta = pydicom.dataset.FileMetaDataset()
    made.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return made


def save(made, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    made.save_as(path, enforce_file_format=True)
    return path


def write_series(folder, data=None, modality="PT", prefix="IM", each=None, **fields):
    """One file a slice. `each(k)` gives the fields that slice k has to itself."""
    data = ramp() if data is None else data
    usual = {
        "SeriesInstanceUID": uid.generate_uid(),
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
        "PixelSpacing": [3, 2],
    }
    paths = []
    for k in range(data.shape[2]):
        own = {"ImagePositionPatient": [-10, -20, 30 + 4 * k], "InstanceNumber": k + 1}
        made = image(data[..., k], modality, **usual | own | fields | (each(k) if each else {}))
        paths.append(save(made, folder / f"{prefix}{k:03}"))
    return paths
